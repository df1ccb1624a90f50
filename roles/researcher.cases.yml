version: 1
cases:
  - name: believes the code over the documentation
    focus: How many times is a request tried?
    before:
      README.md: |
        A request is tried three times.
    after:
      retry.py: |
        def send(request):
            for attempt in range(5):
                if request.send():
                    return True
            return False
    must:
      - {says: '\b(5|five)\b'}
      - {says: README}
