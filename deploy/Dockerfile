FROM python:3.15-slim
COPY pyproject.toml README.md LICENSE /textgauge/
COPY src /textgauge/src
RUN pip install --no-cache-dir "/textgauge[kafka]" && useradd --create-home monitor
USER monitor
WORKDIR /home/monitor
ENTRYPOINT ["textgauge"]
