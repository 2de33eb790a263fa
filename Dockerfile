FROM python:3.14.8-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.14.0
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/nightdesk UV_COMPILE_BYTECODE=1
COPY pyproject.toml uv.lock README.md LICENSE ./
RUN uv sync --frozen --no-dev --no-install-project
COPY memory memory
COPY skills skills
COPY service service
RUN uv sync --frozen --no-dev --no-editable

FROM python:3.14.8-slim-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends tesseract-ocr && rm -r /var/lib/apt/lists
RUN useradd --uid 1000 nightdesk && install -d -o nightdesk /data /sandbox
COPY --from=build /opt/nightdesk /opt/nightdesk
ENV PATH=/opt/nightdesk/bin:$PATH NIGHTDESK_HOME=/data/home NIGHTDESK_CACHE=/data/cache HOME=/tmp
USER 1000:1000
EXPOSE 8765
CMD ["nightdesk", "serve", "--host", "0.0.0.0"]
