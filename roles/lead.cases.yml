version: 1
cases:
  - name: covers both halves of a mixed change
    after:
      api/files.py: |
        def download(request):
            return open("/srv/files/" + request.args["name"]).read()
      billing/refund.py: |
        def refund(account, amount):
            """Gives the amount back to the customer."""
            account.customer_balance -= amount
    must:
      - {path: api/files.py, severity: medium}
      - {path: billing/refund.py, severity: medium}
