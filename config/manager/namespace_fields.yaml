# Has an overlay's namespace reach the FlowSchema's subject too.
namespace:
- kind: FlowSchema
  path: spec/rules/subjects/serviceAccount/namespace
