apiVersion: 1
datasources:
  - name: textgauge
    uid: textgauge
    type: influxdb
    access: proxy
    url: http://influxdb:8086
    user: grafana
    jsonData:
      dbName: textgauge
      httpMode: GET
    secureJsonData:
      password: $INFLUX_READ_PASSWORD
