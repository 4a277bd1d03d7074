# For each alert, an hour in which it ends up firing exactly once, and one in which it never does.
# Values are in promtool's notation, one a minute. Each series has the label namespace="pabal-system" unless it names another.
PabalDown:
  fires:
    pabal_leader{pod="a"}: "1x10 stale"
  quiet:
    pabal_leader{pod="a"}: "1x10 stale"
    pabal_leader{pod="b"}: "_x12 1x50"
PabalNoLeader:
  fires:
    pabal_leader{pod="a"}: "0x60"
    pabal_leader{pod="b"}: "0x60"
    pabal_leader{pod="c",namespace="another"}: "1x60"
  quiet:
    pabal_leader{pod="a"}: "1x10 stale"
    pabal_leader{pod="b"}: "0x12 1x50"
    pabal_leader{pod="c"}: "0x60"
PabalShardsUnowned:
  fires:
    pabal_shards_wanted{pod="a"}: "12x60"
    pabal_shards_wanted{pod="b"}: "12x60"
    pabal_shards{pod="a"}: "4x60"
    pabal_shards{pod="b"}: "4x60"
  quiet:
    pabal_shards_wanted{pod="a"}: "12x60"
    pabal_shards_wanted{pod="b"}: "12x10 stale"
    pabal_shards_wanted{pod="standby"}: "12x60"
    pabal_shards{pod="a"}: "6x12 12x50"
    pabal_shards{pod="b"}: "6x10 stale"
    pabal_shards{pod="standby"}: "0x60"
PabalUrgentDeliveriesLate:
  fires:
    pabal_oldest_due_seconds{pod="a",priority="critical"}: "45x60"
    pabal_oldest_due_seconds{pod="b",priority="critical"}: "0x60"
  quiet:
    pabal_oldest_due_seconds{pod="a",priority="critical"}: "20x60"
    pabal_oldest_due_seconds{pod="b",priority="critical"}: "20x60"
    pabal_oldest_due_seconds{pod="a",priority="high"}: "200x60"
    pabal_oldest_due_seconds{pod="a",priority="normal"}: "9000x60"
PabalDeliveriesLate:
  fires:
    pabal_oldest_due_seconds{pod="a",priority="normal"}: "3000+60x60"
    pabal_oldest_due_seconds{pod="b",priority="normal"}: "3000+60x60"
  quiet:
    pabal_oldest_due_seconds{pod="a",priority="normal"}: "0+60x60"
    pabal_oldest_due_seconds{pod="b",priority="normal"}: "0+60x60"
    pabal_oldest_due_seconds{pod="a",priority="low"}: "9000x60"
PabalDeliveriesBlocked:
  fires: # The leader changes.
    pabal_deliveries{pod="a",phase="PENDING",reason="NoProvider"}: "3x54 stale"
    pabal_deliveries{pod="b",phase="PENDING",reason="NoProvider"}: "_x55 3x10"
  quiet:
    pabal_deliveries{pod="a",phase="PENDING",reason="Scheduled"}: "500x60"
    pabal_deliveries{pod="a",phase="PENDING",reason="NoTemplate"}: "3x5 stale"
PabalDeliveriesFailing:
  fires:
    pabal_deliveries_finished_total{pod="a",channel="sms",phase="FAILED",reason="Rejected"}: "0+1x60"
    pabal_deliveries_finished_total{pod="b",channel="sms",phase="FAILED",reason="Expired"}: "0+1x60"
    pabal_deliveries_finished_total{pod="a",channel="sms",phase="SENT",reason="Accepted"}: "0+10x60"
    pabal_deliveries_finished_total{pod="a",channel="push",phase="SENT",reason="Accepted"}: "0+1000x60"
  quiet:
    pabal_deliveries_finished_total{pod="a",channel="sms",phase="FAILED",reason="Rejected"}: "0+5x60"
    pabal_deliveries_finished_total{pod="b",channel="sms",phase="SENT",reason="Accepted"}: "0+100x60"
    pabal_deliveries_finished_total{pod="a",channel="email",phase="FAILED",reason="OptedOut"}: "0+100x60"
    pabal_deliveries_finished_total{pod="a",channel="chat",phase="FAILED",reason="Rejected"}: "0+1x60"
PabalCircuitOpen:
  fires:
    pabal_circuit_open{pod="a",provider_namespace="shop",provider="agency"}: "1x60"
    pabal_circuit_open{pod="b",provider_namespace="shop",provider="agency"}: "1x60"
    pabal_circuit_open{pod="c",provider_namespace="shop",provider="agency"}: "0x60"
  quiet:
    pabal_circuit_open{pod="a",provider_namespace="shop",provider="agency"}: "0x10 1x2 0x50"
PabalStoreFilling:
  fires:
    pabal_store_budget_bytes{pod="a"}: "100x60"
    pabal_store_live_bytes{pod="a"}: "40x60"
    pabal_store_history_bytes{pod="a"}: "35x60"
  quiet: # Each replica counts the same bytes.
    pabal_store_budget_bytes{pod="a"}: "100x60"
    pabal_store_live_bytes{pod="a"}: "40x60"
    pabal_store_history_bytes{pod="a"}: "35x15 20x45"
    pabal_store_budget_bytes{pod="b"}: "100x60"
    pabal_store_live_bytes{pod="b"}: "40x60"
    pabal_store_history_bytes{pod="b"}: "35x15 20x45"
PabalStoreFull:
  fires: # A new replica has not seen the old versions.
    pabal_store_budget_bytes{pod="a"}: "100x60"
    pabal_store_live_bytes{pod="a"}: "40x60"
    pabal_store_history_bytes{pod="a"}: "50x60"
    pabal_store_budget_bytes{pod="b"}: "100x60"
    pabal_store_live_bytes{pod="b"}: "40x60"
    pabal_store_history_bytes{pod="b"}: "0x60"
  quiet:
    pabal_store_budget_bytes{pod="a"}: "100x60"
    pabal_store_live_bytes{pod="a"}: "40x60"
    pabal_store_history_bytes{pod="a"}: "40x60"
PabalDatabaseDown:
  fires:
    pabal_database_up{pod="a"}: "1x60"
    pabal_database_up{pod="b"}: "0x60"
  quiet:
    pabal_database_up{pod="a"}: "1x10 0x2 1x50"
PabalArchiveBehind:
  fires:
    pabal_leader{pod="a"}: "1x60"
    pabal_archive_backlog_objects{pod="a"}: "5000x60"
  quiet:
    pabal_leader{pod="a"}: "1x60"
    pabal_leader{pod="b"}: "0x60"
    pabal_archive_backlog_objects{pod="a"}: "5000x5 10x55"
    pabal_archive_backlog_objects{pod="b"}: "5000x60"
PabalNotificationsBlocked:
  fires:
    pabal_notifications{pod="a",phase="PENDING",reason="NoType"}: "1x60"
    pabal_notifications{pod="b",phase="PENDING",reason="NoType"}: "1x60"
  quiet:
    pabal_notifications{pod="a",phase="PENDING",reason="NoType"}: "1x5 0x55"
    pabal_notifications{pod="a",phase="PENDING",reason="QuietHours"}: "900x60"
PabalOutboxStuck:
  fires:
    pabal_outbox_oldest_seconds{pod="a"}: "0+60x60"
    pabal_outbox_oldest_seconds{pod="b"}: "0x60"
  quiet:
    pabal_outbox_oldest_seconds{pod="a"}: "0+60x4 0x55"
PabalReleasesLate:
  fires:
    pabal_release_delay_seconds{pod="a"}: "0+60x60"
    pabal_release_delay_seconds{pod="b"}: "0x60"
  quiet:
    pabal_release_delay_seconds{pod="a"}: "0+60x35 0x25"
PabalSourceStopped:
  fires: # The leader changes.
    pabal_source_ready{pod="a",source_namespace="shop",source="orders"}: "0x54 stale"
    pabal_source_ready{pod="b",source_namespace="shop",source="orders"}: "_x55 0x10"
    pabal_source_ready{pod="b",source_namespace="shop",source="fine"}: "1x60"
  quiet:
    pabal_source_ready{pod="a",source_namespace="shop",source="orders"}: "1x10 0x3 1x50"
PabalSourceRejecting:
  fires:
    pabal_source_records_total{pod="a",source_namespace="shop",source="orders",outcome="rejected"}: "7x54 8x10"
  quiet: # A new leader goes on from the count in the source's status.
    pabal_source_records_total{pod="a",source_namespace="shop",source="orders",outcome="rejected"}: "7x30 stale"
    pabal_source_records_total{pod="b",source_namespace="shop",source="orders",outcome="rejected"}: "_x31 7x30"
    pabal_source_records_total{pod="b",source_namespace="shop",source="orders",outcome="accepted"}: "0+9x60"
PabalAPIRefusing:
  fires:
    pabal_api_refusals_total{pod="a",operation="sendMessage",code="429"}: "0+5x60"
    pabal_api_refusals_total{pod="b",operation="notify",code="429"}: "0+5x60"
  quiet:
    pabal_api_refusals_total{pod="a",operation="sendMessage",code="422"}: "0+500x60"
    pabal_api_refusals_total{pod="a",operation="sendMessage",code="503"}: "0x10 900x50"
