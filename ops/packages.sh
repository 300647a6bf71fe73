# shellcheck shell=bash
# Sourced by the scripts beside it, which then run from the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Programs that Debian does not have are kept here.
tools=${XDG_CACHE_HOME:-$HOME/.cache}/reckon

# Installs those of the named Debian packages that are missing.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. It needs the equivalents of: $*" >&2
    return
  fi
  local missing=() as_root=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq </dev/null >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" </dev/null >&2
}

# Builds the named targets in build/, or in $build_folder. First arguments that start with -D go to CMake.
build_targets() {
  need_packages g++ cmake ninja-build ccache pkg-config flatbuffers-compiler libabsl-dev libboost1.81-dev \
    libboost-url1.81-dev libcli11-dev libcurl4-openssl-dev libflatbuffers-dev libfmt-dev libarchive-dev librocksdb-dev \
    librdkafka-dev libsimdjson-dev libspdlog-dev libssl-dev libxxhash-dev libyaml-cpp-dev libzstd-dev \
    libmimalloc-dev nlohmann-json3-dev prometheus-cpp-dev zlib1g-dev
  command -v npm >/dev/null || need_packages npm ca-certificates
  local options=() folder=${build_folder:-build}
  while [[ $1 == -D* ]]; do
    options+=("$1")
    shift
  done
  if [[ ! -f $folder/build.ninja ]] || ((${#options[@]} > 0)); then
    cmake -S . -B "$folder" -G Ninja --log-level=WARNING "${options[@]}" >&2
  fi
  cmake --build "$folder" --parallel "$(nproc)" --target "$@" </dev/null | { grep --line-buffered -v '^ninja: no work' || true; } >&2
}

build_with_tests() {
  need_packages libgtest-dev
  build_targets -DRECKON_TESTS=ON "$@"
}

# usage: build_sanitized NAME SANITIZERS TARGET...    Builds with clang in build-NAME/.
build_sanitized() {
  need_packages clang-16 libclang-rt-16-dev llvm-16
  build_folder=build-$1 build_with_tests -DCMAKE_CXX_COMPILER=clang++-16 \
    "-DCMAKE_CXX_FLAGS_RELEASE=-O1 -gline-tables-only -DNDEBUG -fsanitize=$2 -fno-sanitize-recover=undefined" "${@:3}"
}

# usage: run_tests FOLDER FILTER [PYTEST_ARGUMENT...]
run_tests() {
  need_packages python3-pytest python3-confluent-kafka python3-flatbuffers python3-yaml python3-kubernetes \
    python3-jsonschema python3-selenium chromium chromium-driver fonts-dejavu-core postgresql wrk curl
  need_packages python3-pytest-xdist tmux zsh bash-completion man-db
  need_kubernetes
  need_k9s
  need_kafka
  need_promtool
  need_peers || echo "The Go peers could not be built." >&2
  need_batch_systems || echo "Volcano and Kueue could not be built." >&2
  local status=0
  printf '%s\n' 0 1 | GTEST_TOTAL_SHARDS=2 xargs -P 2 -I '{}' \
    env GTEST_SHARD_INDEX='{}' "$1/reckon_tests" --gtest_brief=1 --gtest_filter="*$2*" || return
  # Much of their time is spent waiting. The tests of one file share servers, and so stay together.
  /usr/bin/python3 -B -m pytest -q -ra -p no:cacheprovider -n 2 --dist loadfile -k "$2" "${@:3}" || status=$?
  # pytest's 5 means that the filter matched none of its tests.
  if ((status == 5)) && [[ $("$1/reckon_tests" --gtest_list_tests --gtest_filter="*$2*") == *"$2"* ]]; then
    status=0
  fi
  return "$status"
}

# Puts promtool on the PATH. Debian has it only beside a Prometheus that would start, so that package is just unpacked.
need_promtool() {
  PATH=$PATH:$tools/prometheus/usr/bin
  if command -v promtool >/dev/null || ! command -v apt-get >/dev/null; then return; fi
  mkdir -p "$tools/prometheus"
  (cd "$tools/prometheus" && apt-get download -qq prometheus && dpkg-deb -x prometheus_*.deb . && rm prometheus_*.deb) >&2
}

# Puts a Kubernetes control plane and kubectl in K8S_BIN, unless that is set. Without micromamba it does nothing, and
# the tests that need them say so.
need_kubernetes() {
  need_packages etcd-server etcd-client openssl
  [[ -z ${K8S_BIN:-} ]] || return 0
  local version=1.34.3
  export K8S_BIN=$tools/kubernetes-$version/bin
  if [[ ! -x $K8S_BIN/kubectl || ! -x $K8S_BIN/kube-apiserver ]] && command -v micromamba >/dev/null; then
    micromamba create -q -y -p "${K8S_BIN%/bin}" -c conda-forge \
      "kubernetes-server=$version" "kubernetes-client=$version" >&2 || echo "Kubernetes could not be installed." >&2
  fi
}

# Puts k9s on the PATH, if there is micromamba.
need_k9s() {
  local version=0.50.18
  PATH=$tools/k9s-$version/bin:$PATH
  [[ ! -x $tools/k9s-$version/bin/k9s ]] && command -v micromamba >/dev/null || return 0
  micromamba create -q -y -p "$tools/k9s-$version" -c conda-forge "k9s=$version" >&2 || echo "k9s could not be installed." >&2
}

# Puts Go on the PATH. Debian's is too old for client-go, so without a newer one or micromamba it returns false.
need_go() {
  [[ ! -d $tools/go/bin ]] || PATH=$tools/go/bin:$PATH
  if ! go -C tests/peers list -m >/dev/null 2>&1; then
    command -v micromamba >/dev/null || return 1
    micromamba create -q -y -p "$tools/go" -c conda-forge 'go-nocgo>=1.26' >&2
    PATH=$tools/go/bin:$PATH
  fi
  export CGO_ENABLED=0
}

# Builds the Go programs in tests/peers into build/peers.
need_peers() {
  need_go && go -C tests/peers build -o ../../build/peers/ ./... >&2
}

# usage: need_batch_system volcano|kueue [optimized]
# Builds it, and puts it with its CRDs in $tools/NAME or $tools/NAME-optimized. Optimizing takes far longer.
need_batch_system() {
  local module=tests/programs/$1 folder=$tools/$1${2:+-$2} flags='-N -l' source
  ! cmp -s "$module/go.mod" "$folder/go.mod" || return 0
  need_go || return
  [[ -z ${2:-} ]] || flags=
  echo "Building $1, which takes minutes" >&2
  rm -rf "$folder"
  mkdir -p "$folder/crds"
  GOGC=400 go -C "$module" build -gcflags="all=$flags -dwarf=false" -ldflags='-s -w' -o "$folder/" tool >&2 || return
  source=$(go -C "$module" list -f '{{.Module.Dir}}' tool | sort -u)
  if [[ $1 == volcano ]]; then
    install -m 644 "$source"/config/crd/*/bases/*.yaml "$folder/crds"
  else
    install -m 644 "$source"/config/components/crd/bases/*.yaml "$folder/crds"
    install -m 644 "$source/config/components/webhook/manifests.yaml" "$folder/webhooks.yaml"
  fi && cp "$module/go.mod" "$folder"
}

# Builds Volcano and Kueue under CI or with RECKON_BATCH_SYSTEMS=1. Where they are not built, their tests say so.
need_batch_systems() {
  [[ -n ${CI:-}${RECKON_BATCH_SYSTEMS:-} ]] || return 0
  need_batch_system volcano && need_batch_system kueue
}

# Puts Apache Kafka's jars in KAFKA_LIBS.
need_kafka() {
  local version=4.1.1
  export KAFKA_LIBS=$tools/kafka-$version/libs
  command -v java >/dev/null || need_packages default-jre-headless
  [[ ! -d $KAFKA_LIBS ]] || return 0
  command -v mvn >/dev/null || need_packages maven
  local folder=${KAFKA_LIBS%/libs}
  mkdir -p "$folder"
  cat >"$folder/pom.xml" <<EOF
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>reckon</groupId><artifactId>kafka</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>$version</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>2.0.17</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-api</artifactId><version>2.0.17</version></dependency>
  </dependencies>
</project>
EOF
  echo "Getting Apache Kafka $version" >&2
  mvn -B -q -f "$folder/pom.xml" -DoutputDirectory="$folder/partial" \
    org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies </dev/null >&2
  mv "$folder/partial" "$KAFKA_LIBS"
}
