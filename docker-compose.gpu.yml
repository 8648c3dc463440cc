# Trains on one NVIDIA GPU. The host needs driver 580 or later, and the NVIDIA Container Toolkit.
#
#   docker compose -f docker-compose.yml -f docker-compose.gpu.yml up --build --wait

services:
  trainer:
    image: intently-trainer:cuda
    build:
      target: trainer
    command: [worker, --device, cuda]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
