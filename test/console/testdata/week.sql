-- A made-up week of hourly counts for the namespace $1, up to the last whole hour.
INSERT INTO counts (hour, namespace, channel, category, provider, outcome, signals, deliveries, sent, confirmed, received, delivered, opened, clicked, opted_out)
SELECT date_trunc('hour', now()) - ago * interval '1 hour', $1::text::uuid, channel, category, provider, outcome, signals,
       n, n * ok, n * ok * reach, 0, n * ok * reach, n * ok * opens, n * ok * opens * 0.21, n * ok * opens * 0.012
FROM generate_series(1, 170) AS ago,
     (VALUES ('email', 'newsletter', 'mail', 7, 620, 0.98, 0.41), ('email', 'order', 'mail', 3, 240, 0.99, 0.66),
             ('alimtalk', 'order', 'kakao', 0, 510, 0.99, 0), ('sms', 'login', 'sms-primary', 0, 180, 0.97, 0),
             ('push', 'comment', 'app-push', 3, 760, 0.91, 0.17)) AS kinds (channel, category, provider, signals, hourly, reach, opens),
     (VALUES ('SENT', 1, 1), ('BadAddress', 0, 0.009), ('Undelivered', 0, 0.005), ('Rejected', 0, 0.003), ('AttemptsExhausted', 0, 0.002),
             ('Expired', 0, 0.001), ('OptedOut', 0, 0.04)) AS outcomes (outcome, ok, share),
     LATERAL (SELECT round(hourly * share * (1.1 + 0.6 * sin(ago / 3.82)) * (1 + 0.25 * sin(ago / 17.0))
                           * CASE WHEN ok = 0 AND outcome <> 'OptedOut' AND ago BETWEEN 60 AND 66 THEN 14 ELSE 1 END) AS n) AS size
RETURNING outcome
