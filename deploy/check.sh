#!/bin/sh
# Checks what can be checked without Docker or a cluster.
#   deploy/check.sh          Compose and the Kubernetes manifests
#   deploy/check.sh image    the Dockerfile's install steps and health check, in a clean folder
# Needs python3, and docker-compose and kubectl on PATH or else micromamba to fetch them.
set -eu
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() { echo "deploy/check.sh: $1" >&2; exit 1; }

check_compose() {
    compose="docker-compose --env-file /dev/null --file deploy/compose.yaml config"
    secrets="ABSA_REDIS_PASSWORD=a ABSA_DASHBOARD_TOKEN=b GRAFANA_PASSWORD=c"
    env $secrets $compose > "$scratch/compose.yaml"
    [ "$(grep -c 'published:' "$scratch/compose.yaml")" = "$(grep -c 'host_ip: 127.0.0.1' "$scratch/compose.yaml")" ] ||
        fail "Compose publishes a port beyond loopback"
    for secret in $secrets; do
        ! env $secrets "${secret%=*}=" $compose --quiet 2> /dev/null || fail "Compose starts without ${secret%=*}"
    done
    echo "Compose is valid, publishes on loopback only, and needs each secret."
}

check_kubernetes() {
    kubectl kustomize deploy/kubernetes/base > "$scratch/base.yaml"
    kubectl kustomize deploy/kubernetes/autoscaling > "$scratch/autoscaling.yaml"
    python3 -m venv "$scratch/validator"
    "$scratch/validator/bin/pip" install --quiet --disable-pip-version-check kubernetes-validate
    "$scratch/validator/bin/kubernetes-validate" --strict --quiet "$scratch/base.yaml"
    echo "Both kustomizations render, and the base fits the Kubernetes schemas."
}

check_image() {
    mkdir "$scratch/src"
    sed -n '/ AS build$/,/^$/p' Dockerfile > "$scratch/stage"
    sed -n 's/^COPY \(.*\) [^ ]*$/\1/p' "$scratch/stage" | while read -r files; do cp -R $files "$scratch/src"; done
    sed -n "s|/opt/absa|$scratch/absa|g; s/^RUN //p" "$scratch/stage" | (cd "$scratch/src" && sh -e > /dev/null)
    health=$(sed -n 's/^ *CMD python3/python3/p' Dockerfile)
    rm -rf "$scratch/src"
    cd "$scratch"
    export PATH="$scratch/absa/bin:$PATH"
    ! pip show --quiet torch 2> /dev/null || fail "the image has PyTorch"
    absa tag --text "The pasta was delicious." | grep -q '"food"' || fail "the installed package does not tag"

    free_port="from streamer.local.process import free_port; print(free_port())"
    HEALTH_PORT=$(python3 -c "$free_port")
    export HEALTH_PORT
    ! sh -c "$health" 2> /dev/null || fail "the health check passes with nothing running"
    absa dashboard --dashboard-port "$HEALTH_PORT" --kafka-bootstrap "127.0.0.1:$(python3 -c "$free_port")" \
        --redis-url "unix://$scratch/none" 2> dashboard.log &
    trap 'kill -KILL $! || true; rm -rf "$scratch"' EXIT
    for _ in $(seq 60); do sh -c "$health" 2> /dev/null && break; sleep 1; done
    sh -c "$health" || fail "the health check fails on a running dashboard"
    echo "The install steps give a working package of $(du -sm absa | cut -f1) MB, and the health check works."
}

if [ "${1:-}" = image ]; then
    check_image
else
    if ! command -v docker-compose > /dev/null || ! command -v kubectl > /dev/null; then
        micromamba create --yes --quiet --prefix "$scratch/tools" --channel conda-forge docker-compose kubernetes-client
        PATH="$scratch/tools/bin:$PATH"
    fi
    check_compose
    check_kubernetes
fi
