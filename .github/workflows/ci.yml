name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: encoders-${{ hashFiles('models/intently_models/weights/**/*.json') }}
      - run: bash .ci/run

  containers:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - name: Build the images and start the stack
        run: |
          printf 'POSTGRES_PASSWORD=%s\nINTENTLY_API_KEY=%s\n' "$(openssl rand -hex 24)" "$(openssl rand -hex 24)" > .env
          docker compose up --build --wait --wait-timeout 300
          curl --fail-with-body http://127.0.0.1:8000/ready
      - if: failure()
        run: docker compose logs

  trainer-image:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - name: Make room for the CUDA libraries
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: docker build --target trainer --tag intently-trainer:cuda .
      - name: Check that its PyTorch is a CUDA build
        run: docker run --rm --entrypoint python intently-trainer:cuda -c 'import torch; assert torch.version.cuda'
