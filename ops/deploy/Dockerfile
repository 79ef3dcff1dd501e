# From the repository's root:
#
#   docker build -f ops/deploy/Dockerfile -t coppice .
#
# The image listens on all of its addresses, so it needs users and TLS, or else --insecure:
#
#   sudo coppice access init keys --group 65532 --hosts HOST
#   docker run -p 4222:4222 -p 8422:8422 -v coppice:/data -v "$PWD/keys:/keys:ro" coppice --access /keys/access.yaml
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w" -o /out/bin/ ./cmd/... && mkdir /out/data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/bin/ /usr/local/bin/
COPY --from=build --chown=65532:65532 /out/data /data
ENV PATH=/usr/local/bin COPPICE_DATA=/data COPPICE_LISTEN=0.0.0.0:4222 COPPICE_HTTP=0.0.0.0:8422
USER 65532:65532
VOLUME /data
EXPOSE 4222 8422
ENTRYPOINT ["ingest"]
