# Adds HTTPS on port 443 of every address, from deploy/tls/fullchain.pem and privkey.pem.
services:
  nginx:
    ports: ["443:8443"]
    volumes:
      - ./deploy/nginx/tls.conf:/etc/nginx/conf.d/tls.conf:ro
      - ./deploy/tls:/etc/nginx/tls:ro
