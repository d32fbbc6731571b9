"""Running in GitHub Actions or GitLab CI."""
