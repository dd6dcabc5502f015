"""The parts of `.github/envtriage.yml`. `envtriage.triage.config` puts them together."""
