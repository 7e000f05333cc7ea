FROM python:3.15-slim
RUN pip install --no-cache-dir mcp==2.4.1
COPY agent.py /agent.py
USER nobody
ENTRYPOINT ["python3", "/agent.py"]
