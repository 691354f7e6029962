from salt.serializers import DeserializationError, SerializationError, raising
from salt.utils.json import dumps, loads

available = True
serialize = raising(SerializationError, dumps)
deserialize = raising(DeserializationError, lambda text: loads(text.read() if hasattr(text, "read") else text))
