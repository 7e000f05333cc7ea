# yaml-language-server: $schema=../world.schema.json
# A hospital whose clinical side must agree to any downtime, with two campaigns to rehearse.
name: hospital
level: 3
defender: soc

teams:
  - id: soc
    headcount: 6
    approves: [block_port, quarantine_traffic]
  - id: it
    headcount: 20
    approves: [deploy_patch, rotate_credentials, start_migration]
  - id: clinical
    headcount: 60
    latency: 2
    kpi_weight: 100
    approves: [isolate_node, restore_backup]
  - id: imaging
    headcount: 15
  - id: board
    headcount: 5
    latency: 2
    threshold: 82
    approves: [strategic]

channels:
  - {between: [soc, it], latency: 0}
  - {between: [it, board]}
  - {between: [board, clinical], latency: 2}
  - {between: [clinical, imaging]}

hosts:
  - {id: vpn, tier: dmz, owner: soc, links: [directory, portal]}
  - {id: portal, count: 2, tier: web, owner: it, links: [records-app]}
  - {id: records-app, count: 3, tier: app, owner: clinical, criticality: 90, links: [records-db, directory]}
  - {id: records-db, tier: data, owner: clinical, criticality: 100, ports: [1433], links: [archive]}
  - {id: archive, tier: data, owner: imaging, criticality: 85, ports: [104], links: [scanner]}
  - {id: scanner, count: 3, tier: app, owner: imaging, ports: [104], links: [archive, scanner]}
  - {id: directory, tier: management, owner: it, criticality: 90, ports: [389, 636], links: [ward-pc, records-app, portal]}
  - {id: ward-pc, count: 6, tier: management, owner: clinical, criticality: 25, ports: [3389], links: [records-app, ward-pc]}

campaigns:
  - {flaw: stale_policy, team: imaging, vector: ransomware}
  - {vector: phishing} # each seed draws its flaw and team
