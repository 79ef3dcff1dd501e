# From the repository's root:
#
#   docker build -f ops/deploy/Dockerfile -t coppice .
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
ENV PATH=/usr/local/bin COPPICE_DATA=/data
USER 65532:65532
VOLUME /data
EXPOSE 4222 8422
ENTRYPOINT ["ingest"]
