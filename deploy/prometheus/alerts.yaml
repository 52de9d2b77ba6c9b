# These assume that the daemons are scraped as the job `ysyry`.
groups:
  - name: ysyry-daemons
    rules:
      - alert: YsyryDown
        expr: up{job="ysyry"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. Read its log."
      - alert: YsyryStuck
        expr: ysyry_healthy == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.daemon }} is stuck. Its /healthz names the part."
      - alert: YsyryNotReady
        expr: ysyry_ready == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.daemon }} cannot work. Its /readyz says why."
      - alert: YsyryRestarting
        expr: changes(process_start_time_seconds{job="ysyry"}[1h]) > 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting. Read its log."

  - name: ysyry-worker
    rules:
      # Every worker reports every partition.
      - alert: YsyryWorkersBehind
        expr: |
          sum by (topic, group) (max by (topic, group, partition) (ysyry_kafka_lag_messages)) > 5000
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Messages pile up in {{ $labels.topic }}. Add workers."
      - alert: YsyryManyRejects
        expr: |
          sum(increase(ysyry_records_total{outcome="rejected"}[30m])) > 100
          and
          sum(rate(ysyry_records_total{outcome="rejected"}[30m]))
            > 0.05 * sum(rate(ysyry_records_total[30m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of the input is unreadable. Run `ysyry rejects`.

  - name: ysyry-indexer
    rules:
      - alert: YsyryIndexBehind
        expr: ysyry_index_lag_seconds > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The index {{ $labels.index }} is out of date. Run `ysyry doctor`."

  - name: ysyry-service
    rules:
      - alert: YsyryServiceErrors
        expr: |
          sum(rate(ysyry_http_requests_total{status=~"5.."}[10m]))
            > 0.05 * sum(rate(ysyry_http_requests_total[10m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of requests fail. Run `ysyry doctor`.

  - name: ysyry-collector
    rules:
      - alert: YsyrySourceFailing
        expr: ysyry_source_up == 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} keeps failing. The collector's log says why."
      # Wikipedia, the slowest by default, is asked once a day.
      - alert: YsyrySourceSilent
        expr: time() - ysyry_source_last_success_timestamp_seconds > 26 * 3600
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} has not been read for over a day, or since its start."
      # A gap is found at the start, often before the first scrape, so there is no rise to see.
      - alert: YsyryPostsMissed
        expr: |
          ysyry_source_gaps_total > 0
          unless ysyry_source_gaps_total == ysyry_source_gaps_total offset 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} could not replay all that was missed."
      # X's smallest page is ten posts.
      - alert: YsyryCapReached
        expr: ysyry_affordable_posts < 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The month's cap on {{ $labels.source }} is spent. Raise --cap, or wait."
