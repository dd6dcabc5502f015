# Pushing a tag such as v1.2.3 publishes that release and its image, and then moves v1.
name: Release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
permissions: {}
concurrency: release
jobs:
  build:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - name: Test
        run: make test
      - name: Check that the tag is the version, which the comments' links rely on
        run: test "v$(.venv/bin/python -c 'import envtriage; print(envtriage.__version__)')" = "$GITHUB_REF_NAME"
      - name: Build the wheel and the collector
        run: |
          .venv/bin/python -m build --wheel --no-isolation
          cp bot/envtriage/assets/collect_env.py dist/
          cd dist
          sha256sum collect_env.py >collect_env.py.sha256
      - uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: dist
          path: dist/
          if-no-files-found: error

  image:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      packages: write # to push the image
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with:
          persist-credentials: false
      - name: Build and push the image
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}
          version=${GITHUB_REF_NAME#v}
          docker build --tag "$image:$version" --tag "$image:${version%%.*}" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          docker run --rm --entrypoint envtriage "$image:$version" --version
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker push --all-tags "$image"

  publish:
    needs: image
    runs-on: ubuntu-24.04
    permissions:
      contents: write # to publish the release and move the tag
      id-token: write # to sign the attestation
      attestations: write
    env:
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@d3f86a106a0bac45b974a628896c90dbdf5c8093 # v4.3.0
        with:
          name: dist
          path: dist/
      - uses: actions/attest-build-provenance@977bb373ede98d70efdf65b84cb5f73e068dcc2a # v3.0.0
        with:
          subject-path: |
            dist/collect_env.py
            dist/*.whl
      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        # An immutable release takes no file once it is published, so the files go into a draft.
        run: |
          gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
          gh release edit "$GITHUB_REF_NAME" --draft=false
      - name: Move the major tag, which has no release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          major=${GITHUB_REF_NAME%%.*}
          if gh api --silent "repos/$GH_REPO/git/ref/tags/$major"; then
            gh api --silent --method PATCH "repos/$GH_REPO/git/refs/tags/$major" -f sha="$GITHUB_SHA" -F force=true
          else
            gh api --silent "repos/$GH_REPO/git/refs" -f ref="refs/tags/$major" -f sha="$GITHUB_SHA"
          fi
