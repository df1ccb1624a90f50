version: 1
cases:
  - name: finds a promise that the code does not keep
    description: Shipping is free for orders of 50 or more.
    after:
      shipping.py: |
        def shipping(total):
            return 0 if total > 50 else 5
    must:
      - {says: Contradiction}
