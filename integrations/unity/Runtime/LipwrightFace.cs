using UnityEngine;

namespace Lipwright
{
    /// <summary>A character's .lipface file, which `lipwright embed unity` writes.</summary>
    [PreferBinarySerialization]
    public sealed class LipwrightFace : ScriptableObject
    {
        [HideInInspector] public byte[] bytes;
    }
}
