# A cluster to try on one machine: docker compose -f ops/deploy/compose.yaml up
# It has no users and no TLS, so its ports are published on loopback only.
name: coppice

x-nats: &nats
  image: nats:2.15
  command: [-c, /etc/nats/coppice.conf]
  restart: unless-stopped
x-nats-environment: &nats-environment
  CLIENTS: 0.0.0.0:4222
  PEERS: 0.0.0.0:6222
  STORE: '"/data"'
  ROUTES: "[nats://n1:6222, nats://n2:6222, nats://n3:6222]"

x-ingest: &ingest
  build: {context: ../.., dockerfile: ops/deploy/Dockerfile}
  command: [--cluster, --nats, "nats://n1:4222,nats://n2:4222,nats://n3:4222", --http, "0.0.0.0:8422", --insecure, --feed]
  depends_on: [n1, n2, n3]
  restart: unless-stopped

services:
  n1:
    <<: *nats
    environment: {<<: *nats-environment, NAME: n1}
    volumes: ["../cluster/nats.conf:/etc/nats/coppice.conf:ro", "n1:/data"]
    ports: ["127.0.0.1:4222:4222"]
  n2:
    <<: *nats
    environment: {<<: *nats-environment, NAME: n2}
    volumes: ["../cluster/nats.conf:/etc/nats/coppice.conf:ro", "n2:/data"]
    ports: ["127.0.0.1:4223:4222"]
  n3:
    <<: *nats
    environment: {<<: *nats-environment, NAME: n3}
    volumes: ["../cluster/nats.conf:/etc/nats/coppice.conf:ro", "n3:/data"]
    ports: ["127.0.0.1:4224:4222"]
  a:
    <<: *ingest
    environment: {COPPICE_NODE: a}
    volumes: ["a:/data"]
    ports: ["127.0.0.1:8422:8422"]
  b:
    <<: *ingest
    environment: {COPPICE_NODE: b}
    volumes: ["b:/data"]
    ports: ["127.0.0.1:8423:8422"]

volumes: {n1: {}, n2: {}, n3: {}, a: {}, b: {}}
