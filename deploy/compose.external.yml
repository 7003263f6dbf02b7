# For a PostgreSQL on another machine, in place of the compose file's own. Its certificate, and that
# of a Redis elsewhere, must be signed by an authority in deploy/tls/authority.pem.
x-external: &external
  environment:
    TUYERE_DATABASE_URL: ${TUYERE_DATABASE_URL:?put TUYERE_DATABASE_URL in .env}
    SSL_CERT_FILE: /etc/tuyere/authority.pem
  volumes:
    - type: bind
      source: ./deploy/tls/authority.pem
      target: /etc/tuyere/authority.pem
      read_only: true
      bind: { create_host_path: false }

services:
  postgres:
    profiles: [unused]
  migrate:
    <<: *external
    depends_on: !reset {}
  replica1: *external
  replica2: *external
