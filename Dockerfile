FROM python:3.14-slim AS build
RUN python -m venv /opt/brixel
COPY . /source
RUN /opt/brixel/bin/pip install --no-cache-dir --constraint /source/requirements.lock '/source[server]'

FROM python:3.14-slim
RUN useradd --uid 10001 --create-home brixel && install --directory --owner=brixel --mode=700 /data
COPY --from=build /opt/brixel /opt/brixel
ENV PATH=/opt/brixel/bin:$PATH BRIXEL_PROFILE=server BRIXEL_DATA_DIR=/data PYTHONUNBUFFERED=1
USER brixel
WORKDIR /home/brixel
VOLUME /data
EXPOSE 8000
CMD ["brixel", "service", "web", "--bind", "0.0.0.0:8000"]
