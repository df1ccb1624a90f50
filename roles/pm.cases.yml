version: 1
cases:
  - name: makes a ticket of deferred work
    description: Exports orders. Pagination comes later.
    after:
      export.py: |
        def export(orders):
            return [order.id for order in orders[:100]]
    must:
      - {says: paginat}
