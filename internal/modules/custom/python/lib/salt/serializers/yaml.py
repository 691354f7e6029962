from salt.serializers import DeserializationError, SerializationError, raising
from salt.utils.yaml import safe_load

available = True
serialize = raising(SerializationError, lambda obj, **options: __salt__["slsutil.serialize"]("yaml", obj, **options))
deserialize = raising(DeserializationError, safe_load)
