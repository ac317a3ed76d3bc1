# Stand-ins for the images that a registry would give, from Debian's packages and the sidecars' source.
FROM scratch AS debian
ADD debian.tar /
ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

FROM debian AS jre
RUN apt-get update && apt-get install -y --no-install-recommends openjdk-17-jre-headless

FROM jre AS maven
RUN apt-get install -y --no-install-recommends openjdk-17-jdk-headless maven

# Its JIT compiler is left out for its size.
FROM debian AS postgres
RUN groupadd --gid 999 postgres && useradd --uid 999 --gid 999 postgres \
 && apt-get update && apt-get install -y --no-install-recommends postgresql-15 \
 && rm -rf /usr/lib/x86_64-linux-gnu/libLLVM* /usr/lib/postgresql/15/lib/llvmjit* /var/lib/postgresql/15
COPY postgres-entry-point /usr/local/bin/docker-entrypoint.sh
ENV PATH=/usr/lib/postgresql/15/bin:$PATH LANG=C.UTF-8

FROM debian AS client
RUN apt-get update && apt-get install -y --no-install-recommends libnfs-utils python3-minimal

FROM scratch AS pause
COPY busybox /sleep
ENTRYPOINT ["/sleep", "inf"]

FROM scratch AS sidecar
ARG PROGRAM
COPY $PROGRAM /sidecar
ENTRYPOINT ["/sidecar"]
