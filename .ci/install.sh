# Ways to install what tests need on Debian 12, for the scripts that source this file.

from_debian() { # PACKAGE...
  if [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed) != "$#" ]]; then
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qy -o DPkg::Lock::Timeout=300)
    "${apt[@]}" update
    "${apt[@]}" install --no-install-recommends "$@"
  fi
}

# For what Debian 12 lacks.
from_conda_forge() { # DIRECTORY PACKAGE...
  if ! command -v micromamba >/dev/null; then
    echo "Put ${*:2} in $1, or install micromamba so that this script can." >&2
    exit 1
  fi
  micromamba create -y -c conda-forge -p "$@"
}

install_kubernetes() {
  local directory=/opt/pgnfs-kubernetes
  [[ -x $directory/bin/helm ]] ||
    from_conda_forge $directory kubernetes-server=1.34 kubernetes-client=1.34 kubernetes-helm=4 etcd docker-compose
  PATH=$directory/bin:$PATH
}
