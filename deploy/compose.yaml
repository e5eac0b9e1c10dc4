# export COVSTAB_TOKEN=$(openssl rand -hex 32) RAY_AUTH_TOKEN=$(openssl rand -hex 32)
# docker compose -f deploy/compose.yaml up --build --detach --scale worker=4
name: covstab

x-node: &node
  image: covstab:0.2.0
  build: {context: .., dockerfile: deploy/Dockerfile}
  pull_policy: build
  init: true
  restart: unless-stopped
  shm_size: 3gb  # Above the object store, or Ray puts that on disk.
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [ray]
  environment: &ray-environment
    RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES: "2000000000"
    RAY_AUTH_TOKEN: ${RAY_AUTH_TOKEN:?set it to a random string}

services:
  service:
    <<: *node
    command: [covstab, serve, --host, 0.0.0.0, --ray, "head:6379"]
    environment:
      <<: *ray-environment
      COVSTAB_TOKEN: ${COVSTAB_TOKEN:?set it to a random string}
    ports: ["127.0.0.1:8000:8000"]
    networks: [default, ray]
    volumes: ["state:/var/lib/covstab"]
    depends_on: [head]
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:8000/healthz"]

  head:
    <<: *node
    command: [ray, start, --head, --port=6379, --num-cpus=0, --include-dashboard=false, --block]

  worker:
    <<: *node
    command: [ray, start, "--address=head:6379", --num-cpus=2, --block]
    depends_on: [head]
    deploy:
      replicas: 2
      resources:
        limits: {cpus: "2", memory: 8g}

networks:
  # Ray's traffic is not encrypted, and Ray needs nothing from outside.
  ray: {internal: true}

volumes:
  state:
