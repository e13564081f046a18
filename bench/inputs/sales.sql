-- Fills two tables, indexes one, joins them and sorts the groups.
-- The parameter @scale multiplies their rows.
CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT, region INTEGER);
CREATE TABLE sale (id INTEGER PRIMARY KEY, customer INTEGER, item TEXT, cents INTEGER);

INSERT INTO customer
SELECT value, 'customer ' || value, value * 7 % 50 FROM generate_series(0, 5000 * coalesce(@scale, 1) - 1);
INSERT INTO sale
SELECT value, value * 2654435761 % (5000 * coalesce(@scale, 1)),
  'item ' || (value * 40503 % 997), value * 7919 % 10000
FROM generate_series(1, 50000 * coalesce(@scale, 1));
CREATE INDEX sale_by_customer ON sale (customer);

UPDATE sale SET cents = cents * 9 / 10 WHERE customer IN (SELECT id FROM customer WHERE region < 10);
SELECT region, count(DISTINCT item), sum(cents) AS total
FROM customer JOIN sale ON sale.customer = customer.id
GROUP BY region ORDER BY total DESC LIMIT 5;
