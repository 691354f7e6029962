# `make dist` runs this, once it has staged the agents, the manual and the completions in bin/release.
version: 2
project_name: pinch
dist: bin/release/out

snapshot:
  version_template: "{{ .Env.VERSION }}"

builds:
  # With the flags of `make build`, the two share what they compile.
  - &program
    id: pinch
    main: ./cmd/pinch
    binary: bin/pinch
    targets: &targets [go_first_class] # replaced by the Makefile's CONTROLLERS
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    tags: [packed]
    ldflags:
      - -s -w
      - -X {{ .ModulePath }}/internal/control/release.version=v{{ .Version }}
      - -X {{ .ModulePath }}/internal/control/release.agentIndex={{ .Env.AGENT_INDEX }}
  - <<: *program
    id: provider
    main: ./cmd/terraform-provider-salt
    binary: bin/terraform-provider-salt

archives:
  # Laid out as a prefix, so that unpacking it in /usr/local installs it.
  - id: pinch
    ids: [pinch]
    name_template: pinch_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    wrap_in_directory: true
    format_overrides: [{goos: windows, formats: [zip]}]
    builds_info: &root {owner: root, group: root}
    files: [{src: bin/release/share, dst: share, info: *root}]
  # Named as a filesystem mirror requires.
  - id: provider
    ids: [provider]
    name_template: terraform-provider-salt_{{ .Version }}_{{ .Os }}_{{ .Arch }}
    formats: [zip]
    strip_binary_directory: true
    files: [LICENSE, {src: bin/release/share/pinch/agents, dst: agents}]
  # Several versions unpack into one agent repository.
  - id: agents
    meta: true
    name_template: pinch-agents_{{ .Version }}
    wrap_in_directory: v{{ .Version }}
    files: [{src: bin/release/agent-repo/*, strip_parent: true, info: *root}]

nfpms:
  - formats: [deb, rpm]
    file_name_template: "{{ .ConventionalFileName }}"
    maintainer: '{{ envOrDefault "MAINTAINER" "Pinch" }}'
    description: |-
      Agentless configuration management for Salt trees
      Pinch applies an existing Salt tree to hosts, with no master and no Python.
      This package has the command, the hub's service, the Terraform provider and
      the agents for every platform.
    license: Apache-2.0
    section: admin
    priority: optional
    bindir: /usr
    scripts:
      postinstall: packaging/postinstall.sh
      preremove: packaging/preremove.sh
      postremove: packaging/postremove.sh
    contents:
      - {src: bin/release/share/pinch, dst: /usr/share/pinch, type: tree}
      - {src: bin/release/share/doc/pinch/docs, dst: /usr/share/doc/pinch/docs, type: tree}
      - {src: bin/release/share/doc/pinch/README.md, dst: /usr/share/doc/pinch/README.md}
      - {src: bin/release/share/doc/pinch/LICENSE, dst: /usr/share/doc/pinch/LICENSE}
      - {dst: /usr/share/doc/pinch, type: dir}
      - {src: bin/release/share/man/man1/*, dst: /usr/share/man/man1/}
      - {src: bin/release/share/bash-completion/completions/*, dst: /usr/share/bash-completion/completions/}
      - {src: bin/release/share/fish/vendor_completions.d/*, dst: /usr/share/fish/vendor_completions.d/}
      - {src: bin/release/share/zsh/site-functions/*, dst: /usr/share/zsh/vendor-completions/, packager: deb}
      - {src: bin/release/share/zsh/site-functions/*, dst: /usr/share/zsh/site-functions/, packager: rpm}
      - {src: packaging/pinch-hub.service, dst: /usr/lib/systemd/system/pinch-hub.service, file_info: &readable {mode: 0644}}
      - {src: packaging/sysusers.conf, dst: /usr/lib/sysusers.d/pinch.conf, file_info: *readable}
      - {dst: /etc/pinch, type: dir}
      - {src: packaging/master, dst: /etc/pinch/master, type: config|noreplace, file_info: *readable}
      # Where `tofu init` and `terraform init` look.
      - src: /usr/bin/terraform-provider-salt
        dst: /usr/share/terraform/plugins/registry.opentofu.org/pinch/salt/{{ .Version }}/linux_{{ .Arch }}/terraform-provider-salt
        type: symlink
      - src: /usr/bin/terraform-provider-salt
        dst: /usr/share/terraform/plugins/registry.terraform.io/pinch/salt/{{ .Version }}/linux_{{ .Arch }}/terraform-provider-salt
        type: symlink
      # Or rpm would leave a folder for each old version, which they would take for a broken provider.
      - {dst: "/usr/share/terraform/plugins/registry.opentofu.org/pinch/salt/{{ .Version }}", type: dir}
      - {dst: "/usr/share/terraform/plugins/registry.opentofu.org/pinch/salt/{{ .Version }}/linux_{{ .Arch }}", type: dir}
      - {dst: "/usr/share/terraform/plugins/registry.terraform.io/pinch/salt/{{ .Version }}", type: dir}
      - {dst: "/usr/share/terraform/plugins/registry.terraform.io/pinch/salt/{{ .Version }}/linux_{{ .Arch }}", type: dir}

checksum:
  name_template: SHA256SUMS
