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

# Builds the named targets in build/. A first argument that starts with -D goes to CMake.
build_targets() {
  need_packages g++ cmake ninja-build ccache pkg-config flatbuffers-compiler libabsl-dev libboost1.81-dev \
    libboost-url1.81-dev libcli11-dev libcurl4-openssl-dev libflatbuffers-dev libfmt-dev liblzma-dev librocksdb-dev \
    librdkafka-dev libsimdjson-dev libspdlog-dev libssl-dev libxxhash-dev libyaml-cpp-dev libzstd-dev
  local options=()
  if [[ $1 == -D* ]]; then
    options=("$1")
    shift
  fi
  if [[ ! -f build/build.ninja ]] || ((${#options[@]} > 0)); then
    cmake -S . -B build -G Ninja --log-level=WARNING "${options[@]}" >&2
  fi
  cmake --build build --parallel "$(nproc)" --target "$@" </dev/null | { grep --line-buffered -v '^ninja: no work' || true; } >&2
}

build_with_tests() {
  need_packages libgtest-dev
  build_targets -DRECKON_TESTS=ON "$@"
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

# Builds the Go programs in tests/peers into build/peers. Debian's Go is too old for client-go, so without a newer one or
# micromamba it returns false.
need_peers() {
  [[ ! -d $tools/go/bin ]] || PATH=$tools/go/bin:$PATH
  if ! go -C tests/peers list -m >/dev/null 2>&1; then
    command -v micromamba >/dev/null || return 1
    micromamba create -q -y -p "$tools/go" -c conda-forge 'go-nocgo>=1.26' >&2
    PATH=$tools/go/bin:$PATH
  fi
  export CGO_ENABLED=0
  go -C tests/peers build -o ../../build/peers/ ./... >&2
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
