version: 1
cases:
  - name: fails the check for an empty list
    description: Adds `mean`, which returns 0 for an empty list.
    after:
      stats.py: |
        def mean(values):
            return sum(values) / len(values)
    must:
      - {says: Main scenario}
      - {path: stats.py, severity: medium, says: empty}
