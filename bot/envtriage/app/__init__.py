"""The GitHub App: a service that triages the issues of every repository it is installed on."""
