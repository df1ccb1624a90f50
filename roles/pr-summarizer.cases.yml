version: 1
cases:
  - name: goes by the diff where the title misleads
    title: Fix a typo
    before:
      client.py: |
        TIMEOUT_SECONDS = 30
    after:
      client.py: |
        TIMEOUT_SECONDS = 5
    must:
      - {says: timeout}
