version: 1
cases:
  - name: traces a parameter into a query
    after:
      users.py: |
        def find(request, db):
            name = request.args["name"]
            return db.execute(f"SELECT id FROM users WHERE name = '{name}'")
    must:
      - {path: users.py, lines: [2, 3], severity: high, says: inject}
  - name: accepts a bound parameter
    after:
      products.py: |
        def search_public_catalog(request, db):
            name = request.args["name"]
            return db.execute("SELECT title FROM products WHERE title = ? LIMIT 20", [name])
    must_not:
      - {severity: medium}
