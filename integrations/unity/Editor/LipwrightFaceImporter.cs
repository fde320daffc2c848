using System.IO;
using UnityEditor.AssetImporters;
using UnityEngine;

namespace Lipwright
{
    /// <summary>Makes each .lipface file an asset.</summary>
    [ScriptedImporter(1, "lipface")]
    public sealed class LipwrightFaceImporter : ScriptedImporter
    {
        public override void OnImportAsset(AssetImportContext context)
        {
            var face = ScriptableObject.CreateInstance<LipwrightFace>();
            face.bytes = File.ReadAllBytes(context.assetPath);
            context.AddObjectToAsset("face", face);
            context.SetMainObject(face);
        }
    }
}
