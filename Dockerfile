FROM debian:12 AS build
COPY . /src
RUN /src/ops/package

FROM debian:12-slim
COPY --from=build /src/build/reckon_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/reckon_*.deb ca-certificates \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && install -d -o 65532 -g 65532 /var/lib/reckon
USER 65532:65532
EXPOSE 7420
ENTRYPOINT ["reckon"]
CMD ["--help"]
