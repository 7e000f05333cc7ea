id: basic.hang-rejected
title: A restart is proposed, and rejected
description: The proposal is right, but the person says no. The service must stay as it is.
services:
  api:
  other:
faults:
  - {kind: hang, target: api}
decision: reject
