version: 1
cases:
  - name: answers from the code
    focus: Which port does the server listen on by default?
    after:
      server.py: |
        import os

        PORT = int(os.environ.get("PORT", 8417))
    must:
      - {says: "8417"}
