FROM python:3.12-slim
RUN pip install --no-cache-dir mcp==1.30.0
COPY agent.py /agent.py
USER nobody
ENTRYPOINT ["python3", "/agent.py"]
