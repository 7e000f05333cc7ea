# yaml-language-server: $schema=../world.schema.json
# A small online shop. Each seed draws its flaws and attacks, at any level.
name: shop

teams:
  - id: security
  - id: platform
    headcount: 12
    approves: [tactical]
  - id: product
    headcount: 25
  - id: leadership
    headcount: 4
    latency: 2
    approves: [strategic]

channels:
  - between: [security, product]
  - between: [product, platform]
  - between: [product, leadership]

hosts:
  - {id: gateway, tier: dmz, owner: security, service: haproxy, ports: [80, 443], links: [storefront]}
  - {id: storefront, count: 3, tier: web, owner: product, ports: [8080], links: [checkout, storefront]}
  - {id: checkout, count: 2, tier: app, owner: product, criticality: 80, links: [orders-db, cache]}
  - {id: orders-db, tier: data, owner: platform, criticality: 100, service: postgres, ports: [5432], links: [backup]}
  - {id: cache, tier: data, owner: platform, criticality: 40, service: redis, ports: [6379], links: [checkout]}
  - {id: backup, tier: data, owner: platform, ports: [22]}
  - {id: ci, tier: management, owner: platform, ports: [22, 443], links: [storefront, checkout, orders-db]}
  - {id: laptop, count: 2, tier: management, owner: leadership, criticality: 20, ports: [3389], links: [ci]}
