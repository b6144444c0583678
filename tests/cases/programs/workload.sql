-- Tables, indexes, joins, windows, triggers, JSON, floating point and a rollback.
CREATE TABLE part(id INTEGER PRIMARY KEY, name TEXT UNIQUE, kind INTEGER, weight REAL, image BLOB);
CREATE TABLE sale(part INTEGER REFERENCES part, day TEXT, count INTEGER CHECK (count > 0));
CREATE TABLE audit(what TEXT);
CREATE TRIGGER note AFTER DELETE ON part BEGIN INSERT INTO audit VALUES (old.name); END;
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
INSERT INTO part
SELECT i, printf('p%08x', i * 2654435761 % 4294967296), i * i % 97, i / 7.0, zeroblob(i % 300) FROM n;
INSERT INTO sale
SELECT 1 + (id * 31 + k) % 20000, date('2020-01-01', '+' || (id * k % 1500) || ' days'), 1 + id % 13
FROM part, (SELECT 1 AS k UNION SELECT 5 UNION SELECT 11);
CREATE INDEX by_part ON sale(part, day);
ANALYZE;

SELECT kind, count(*), sum(count), avg(weight), max(day) FROM sale JOIN part ON id = part GROUP BY kind;
SELECT strftime('%Y-%m', day) AS month, sum(count), sum(sum(count)) OVER (ORDER BY min(day)),
       rank() OVER (ORDER BY sum(count) DESC) FROM sale GROUP BY month ORDER BY month;
SELECT json_group_array(json_object('n', upper(name), 'w', weight)) FROM part WHERE name GLOB 'p00[0-3]*';
SELECT 9223372036854775807 + 1, 1e308 * 10, 0.1 + 0.2, CAST('1.5e-7x' AS REAL), printf('%.20f %!.25g', 1 / 3.0, 1e22);
SELECT hex(sha3_query('SELECT * FROM part ORDER BY name DESC'));

BEGIN;
DELETE FROM part WHERE kind % 3 = 0;
UPDATE sale SET count = count * 2 WHERE part NOT IN (SELECT id FROM part);
SELECT count(*), min(what), (SELECT total(count) FROM sale) FROM audit;
ROLLBACK;
VACUUM;
PRAGMA integrity_check;
EXPLAIN QUERY PLAN SELECT * FROM sale JOIN part ON id = part WHERE name = 'x';
.mode box
SELECT name, round(weight, 3) AS weight, length(image) FROM part ORDER BY name LIMIT 5;
.schema
