# promtool test rules deploy/prometheus/alerts.test.yaml
# Each alert is tried at a moment when it must be silent, and at one when it must fire.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - series: up{job="ysyry",instance="a"}
        values: 1x9 0x20
    alert_rule_test:
      - {alertname: YsyryDown, eval_time: 14m}
      - alertname: YsyryDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, job: ysyry, instance: a}
            exp_annotations:
              summary: a does not answer. Read its log.
  - interval: 1m
    input_series:
      - series: ysyry_healthy{daemon="worker"}
        values: 1x9 0x2
    alert_rule_test:
      - {alertname: YsyryStuck, eval_time: 10m}
      - alertname: YsyryStuck
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, daemon: worker}
            exp_annotations:
              summary: The worker is stuck. Its /healthz names the part.
  - interval: 1m
    input_series:
      - series: ysyry_ready{daemon="indexer"}
        values: 0x5 1 0x20
    alert_rule_test:
      - {alertname: YsyryNotReady, eval_time: 12m}
      - alertname: YsyryNotReady
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning, daemon: indexer}
            exp_annotations:
              summary: The indexer cannot work. Its /readyz says why.
  - interval: 1m
    input_series:
      - series: process_start_time_seconds{job="ysyry",instance="a"}
        values: 1x9 2x9 3x9 4x9 5x9
    alert_rule_test:
      - {alertname: YsyryRestarting, eval_time: 35m}
      - alertname: YsyryRestarting
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, job: ysyry, instance: a}
            exp_annotations:
              summary: a keeps restarting. Read its log.
  - interval: 1m
    input_series:
      - series: ysyry_kafka_lag_messages{topic="t",group="g",partition="0",instance="a"}
        values: 3000x29 6000x30
      - series: ysyry_kafka_lag_messages{topic="t",group="g",partition="0",instance="b"}
        values: 3000x29 6000x30
    alert_rule_test:
      - {alertname: YsyryWorkersBehind, eval_time: 29m}
      - alertname: YsyryWorkersBehind
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, topic: t, group: g}
            exp_annotations:
              summary: Messages pile up in t. Add workers.
  - interval: 1m
    input_series:
      - series: ysyry_records_total{outcome="kept"}
        values: 0+1000x120
      - series: ysyry_records_total{outcome="rejected"}
        values: 0+10x60 800+200x59
    alert_rule_test:
      - {alertname: YsyryManyRejects, eval_time: 60m}
      - alertname: YsyryManyRejects
        eval_time: 110m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over 5% of the input is unreadable. Run `ysyry rejects`.
  - interval: 1m
    input_series:
      - series: ysyry_index_lag_seconds{index="i"}
        values: 1x9 0+60x30
    alert_rule_test:
      - {alertname: YsyryIndexBehind, eval_time: 20m}
      - alertname: YsyryIndexBehind
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, index: i}
            exp_annotations:
              summary: The index i is out of date. Run `ysyry doctor`.
  - interval: 1m
    input_series:
      - series: ysyry_http_requests_total{status="200"}
        values: 0+100x60
      - series: ysyry_http_requests_total{status="503"}
        values: 0+1x30 50+20x29
    alert_rule_test:
      - {alertname: YsyryServiceErrors, eval_time: 30m}
      - alertname: YsyryServiceErrors
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over 5% of requests fail. Run `ysyry doctor`.
  - interval: 1m
    input_series:
      - series: ysyry_source_up{source="x"}
        values: 0x20 1 0x40
    alert_rule_test:
      - {alertname: YsyrySourceFailing, eval_time: 40m}
      - alertname: YsyrySourceFailing
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning, source: x}
            exp_annotations:
              summary: x keeps failing. The collector's log says why.
  - interval: 1m
    input_series:
      - series: ysyry_source_last_success_timestamp_seconds{source="x"}
        values: 60x1800
    alert_rule_test:
      - {alertname: YsyrySourceSilent, eval_time: 25h}
      - alertname: YsyrySourceSilent
        eval_time: 29h
        exp_alerts:
          - exp_labels: {severity: warning, source: x}
            exp_annotations:
              summary: x has not been read for over a day, or since its start.
  - interval: 1m
    input_series:
      - series: ysyry_source_gaps_total{source="x"}
        values: 1x100
    alert_rule_test:
      - {alertname: YsyryPostsMissed, eval_time: 70m}
      - alertname: YsyryPostsMissed
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, source: x}
            exp_annotations:
              summary: x could not replay all that was missed.
  - interval: 1m
    input_series:
      - series: ysyry_affordable_posts{source="x"}
        values: 50 0 50x9 4x30
    alert_rule_test:
      - {alertname: YsyryCapReached, eval_time: 20m}
      - alertname: YsyryCapReached
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, source: x}
            exp_annotations:
              summary: The month's cap on x is spent. Raise --cap, or wait.
