"""A small file with defects on purpose, for a first review."""


def find_orders(db, customer):
    return db.execute(f"SELECT total FROM orders WHERE customer = '{customer}'").fetchall()


def average_total(orders):
    return sum(order.total for order in orders) / len(orders)
