# Three targets. `api`, the default, has no PyTorch. `cpu-trainer` has it, and `trainer` also has CUDA.

FROM python:3.11-slim-bookworm AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PATH=/opt/intently/bin:$PATH
WORKDIR /src
RUN python -m venv /opt/intently
COPY constraints.txt ./

FROM build AS wheel
COPY pyproject.toml README.md LICENSE ./
COPY service service
COPY models models
COPY migrations migrations
RUN pip wheel --no-deps --wheel-dir /wheels .

FROM build AS plain-environment
COPY --from=wheel /wheels /wheels
RUN pip install --constraint constraints.txt /wheels/*.whl

# PyTorch has a layer of its own, so that a change to the code does not download it again.
FROM build AS cpu-environment
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --constraint constraints.txt --no-deps --index-url "$TORCH_INDEX" torch
COPY --from=wheel /wheels /wheels
RUN pip install --constraint constraints.txt "$(echo /wheels/*.whl)[train]"

# PyPI's PyTorch brings the CUDA libraries with it. The driver comes from the host.
FROM build AS cuda-environment
RUN pip install --constraint constraints.txt torch
COPY --from=wheel /wheels /wheels
RUN pip install --constraint constraints.txt "$(echo /wheels/*.whl)[train]"

FROM python:3.11-slim-bookworm AS runtime
RUN useradd --create-home --uid 10001 intently \
    && install -d -o intently -g intently /var/lib/intently /var/cache/intently
ENV PATH=/opt/intently/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    ORT_DISABLE_TELEMETRY=1 \
    HF_HOME=/var/cache/intently/huggingface \
    INTENTLY_CACHE_DIR=/var/cache/intently \
    INTENTLY_DATABASE_URL=sqlite:////var/lib/intently/intently.db
USER 10001
WORKDIR /var/lib/intently
ENTRYPOINT ["intently"]

FROM runtime AS worker
HEALTHCHECK --interval=15s --timeout=30s --start-period=300s CMD ["intently", "worker", "--check"]
CMD ["worker"]

FROM worker AS cpu-trainer
COPY --from=cpu-environment /opt/intently /opt/intently
RUN intently prepare

FROM worker AS trainer
# PyTorch's Triton kernels would need a C compiler. Its CUDA 13 needs the host's driver to be 580 or later.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility TORCH_DISABLE_NATIVE_JIT=1
COPY --from=cuda-environment /opt/intently /opt/intently
RUN intently prepare

FROM runtime AS api
COPY --from=plain-environment /opt/intently /opt/intently
RUN intently prepare
EXPOSE 8000
# With another model than the default, the first start downloads and exports it.
HEALTHCHECK --interval=10s --timeout=5s --start-period=600s \
    CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:8000/ready', trust_env=False).raise_for_status()"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
