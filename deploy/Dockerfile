# One image for every role. Build it from the top of the checkout: docker build -f deploy/Dockerfile .
FROM python:3.11-bookworm AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY cobnut cobnut
COPY crawler crawler
COPY indexer indexer
COPY settings settings
RUN python -m venv /opt/cobnut \
    && /opt/cobnut/bin/pip install --no-cache-dir ".[dask,mcp,opensearch,s3]" "scrapyd>=1.6,<2" "setuptools<81"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home cobnut && install -d -o cobnut -g cobnut /data
COPY --from=build /opt/cobnut /opt/cobnut
COPY deploy/scrapyd/scrapyd.conf /etc/scrapyd/scrapyd.conf
# scrapyd looks for scrapy.cfg only in its working folder and above, not in /etc as Scrapy does.
COPY deploy/scrapyd/scrapy.cfg /home/cobnut/scrapy.cfg
COPY deploy/scrapyd/schedule_workers.py /opt/cobnut/schedule_workers.py
ENV PATH=/opt/cobnut/bin:$PATH
USER 10001
WORKDIR /home/cobnut
CMD ["cobnut", "--help"]
