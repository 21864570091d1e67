# Archives of the command, with and without the cloud SDKs. See docs/installing.md.
version: 2
project_name: zarrq

builds:
  - &command
    id: zarrq
    main: ./cmd/zarrq
    binary: zarrq
    env: [CGO_ENABLED=0, GOWORK=off]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    tags: [disable_grpc_modules]
    flags: [-trimpath, -buildvcs=true]
    # The Go tool records the version itself, from the tag.
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *command
    id: zarrq-nocloud
    tags: [nocloud]

archives:
  - &archive
    id: zarrq
    ids: [zarrq]
    name_template: "zarrq_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, docs/*.md]
  - <<: *archive
    id: zarrq-nocloud
    ids: [zarrq-nocloud]
    name_template: "zarrq-nocloud_{{ .Version }}_{{ .Os }}_{{ .Arch }}"

checksum:
  name_template: checksums.txt

release:
  # Named here, so that the configuration can be checked in a clone with any remote or none.
  github:
    owner: zarrq
    name: zarrq
  draft: true
