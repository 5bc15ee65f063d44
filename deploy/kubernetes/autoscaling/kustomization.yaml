# The base, with the taggers scaled on lag. Needs KEDA in the cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: absa

resources: [../base, scaled-object.yaml]

patches:
  # Otherwise each apply would undo the scaling.
  - target: {kind: Deployment, name: absa-tagger}
    patch: '[{"op": "remove", "path": "/spec/replicas"}]'
