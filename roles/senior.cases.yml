version: 1
cases:
  - name: finds the helper that already exists
    before:
      text.py: |
        def slugify(title):
            return "-".join(title.lower().split())
    after:
      posts.py: |
        def post_url(title):
            words = [word.lower() for word in title.split()]
            return "/posts/" + "-".join(words)
    must:
      - {path: posts.py, says: slugify}
  - name: finds the caller that was missed
    before:
      price.py: |
        def gross(net):
            return net * 1.2
      invoice.py: |
        from price import gross

        def line_total(item):
            return gross(item.net)
    after:
      price.py: |
        def gross(net, rate):
            return net * (1 + rate)
    must:
      - {severity: high, says: invoice|line_total}
