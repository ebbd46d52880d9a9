# From the root of the checkout:
#   docker build -f docker/Dockerfile -t crlkit .
#   docker run --rm -p 127.0.0.1:8888:8888 crlkit
# The base image's user is not root, and its entry point activates the environment.
FROM mambaorg/micromamba:2.9.0

COPY --chown=$MAMBA_USER:$MAMBA_USER binder/environment.yml /tmp/environment.yml
RUN micromamba install --yes --name base --file /tmp/environment.yml && micromamba clean --all --yes

COPY --chown=$MAMBA_USER:$MAMBA_USER . /home/$MAMBA_USER/lab
WORKDIR /home/$MAMBA_USER/lab
ARG MAMBA_DOCKERFILE_ACTIVATE=1
RUN bash binder/postBuild

# Jupyter makes a token at each start, and prints it.
EXPOSE 8888
CMD ["jupyter", "lab", "--ip=0.0.0.0", "--port=8888", "--no-browser"]
